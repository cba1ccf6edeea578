"""Result files, plots and pages."""
