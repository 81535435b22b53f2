"""The frozen description of a scene, the names of its signals, and the record of its state."""
