"""LoRA and QLoRA training, one clip and all its targets at a time."""
