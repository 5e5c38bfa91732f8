"""The web app in which people watch, correct, sign off and hand over incidents."""
