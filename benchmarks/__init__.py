"""Speed and memory, measured beside the tools that users would otherwise take."""
