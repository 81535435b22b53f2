<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>Two wheels and every kind of sensor. Drive it with the arrow keys.</desc>
  <root path="chassis"/>
  <orientation front="1 0 0" up="0 0 1" offset="-32mm"/>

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
      <output channel="0" path="left.targetvel" gain="8"/>
      <output channel="1" path="right.targetvel" gain="8"/>
    </controller>
  </controllers>
</conf>
