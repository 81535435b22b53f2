<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>Franka's Panda arm and its hand, from pybullet's data.</desc>
</conf>
