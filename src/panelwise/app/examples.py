"""Simulated files to try the page with."""

import panelwise as pw
from panelwise.report.files import csv_bytes

NAMES = {"grade": "simulated_class.csv", "aggregate": "simulated_survey.csv", "plan": "simulated_roster.csv"}


def example(command: str) -> bytes:
    """A small CSV file for this command."""
    if command == "aggregate":
        return csv_bytes(pw.simulate_responses(questions=20, respondents=30).responses)
    simulated = pw.simulate_ratings(persons=30, tasks=2, reviews=4, criteria=3)
    return csv_bytes(simulated.ratings if command == "grade" else simulated.persons.select("person"))
