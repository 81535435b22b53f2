"""Bodies, joints, drives, contacts and cables in motion. `world.World` is the way in."""
