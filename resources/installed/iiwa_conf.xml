<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>KUKA's seven-axis LBR iiwa, from pybullet's data.</desc>
</conf>
