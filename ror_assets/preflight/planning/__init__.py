"""What a run will take, learnt by rehearsing it on a few videos with stand-ins for the models."""
