"""The detector and the image-text model."""
