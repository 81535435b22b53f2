<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>Clearpath's Husky, from pybullet's data. Drive it with the arrow keys.</desc>
  <root path="base_footprint" free="true"/>

  <controllers>
    <controller name="tank">
      <input channel="0" path="key.left"/>
      <input channel="0" path="joy.left1"/>
      <input channel="1" path="key.right"/>
      <input channel="1" path="joy.right1"/>
      <input channel="2" path="key.up"/>
      <input channel="2" path="joy.up1"/>
      <input channel="3" path="key.down"/>
      <input channel="3" path="joy.down1"/>
      <output channel="0" path="front_left_wheel.targetvel" gain="4"/>
      <output channel="0" path="rear_left_wheel.targetvel" gain="4"/>
      <output channel="1" path="front_right_wheel.targetvel" gain="4"/>
      <output channel="1" path="rear_right_wheel.targetvel" gain="4"/>
    </controller>
  </controllers>
</conf>
