"""`ror watch`: follows streams and recorders' folders, logs their events, and sends alerts."""
