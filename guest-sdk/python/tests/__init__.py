"""Run from guest-sdk/python with `python -m unittest`, where requirements.txt is installed."""
