"""One module for each kind of file, or system that exports one."""
