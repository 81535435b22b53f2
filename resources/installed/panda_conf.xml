<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>Franka's Panda arm and its hand, from pybullet's data.</desc>
  <home path="panda_joint2" value="-20deg"/>
  <home path="panda_joint4" value="-120deg"/>
  <home path="panda_joint6" value="100deg"/>
  <home path="panda_joint7" value="45deg"/>
  <home path="panda_finger_joint1" value="40mm"/>
</conf>
