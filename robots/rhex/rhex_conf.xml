<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A six-legged runner with one motor a side. Walk it with the arrow keys.</desc>
  <root path="body"/>
  <orientation front="1 0 0" up="0 1 0" offset="-150mm"/>

  <controllers>
    <controller name="tank">
      <input channel="0" path="key.left"/>
      <input channel="1" path="key.right"/>
      <input channel="2" path="key.up"/>
      <input channel="3" path="key.down"/>

      <input channel="0" path="joy.left1"/>
      <input channel="1" path="joy.right1"/>
      <input channel="2" path="joy.up1"/>
      <input channel="3" path="joy.down1"/>

      <!-- A negative rotation of the legs about z moves the robot towards +x. -->
      <attr gain="-3[rad/s]"/>
      <output channel="0" path="hinge_leg1.targetvel"/>
      <output channel="1" path="hinge_leg4.targetvel"/>
    </controller>
  </controllers>
</conf>
