"""Incident reports from bare dashcam clips."""
