<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A walker on six Jansen linkages, with eighteen closed loops. Drive it with the arrow keys.</desc>
  <root path="frame"/>
  <orientation front="1 0 0" up="0 1 0" offset="-191mm"/>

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
      <output channel="0" path="leg1/axle.targetvel" gain="-3"/>
      <output channel="1" path="leg4/axle.targetvel" gain="-3"/>
    </controller>
  </controllers>
</conf>
