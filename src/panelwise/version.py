"""The release, which reports and saved files name."""

VERSION = "0.3.0"
