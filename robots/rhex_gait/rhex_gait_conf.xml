<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>The runner with a tripod gait, written as a Python controller. Walk it with the arrow keys or a gamepad.</desc>
  <root path="body"/>
  <orientation front="1 0 0" up="0 1 0" offset="-150mm"/>

  <controllers>
    <!-- This runs gait.py. For the same gait in C, build gait_c.c and write name="gait_c". -->
    <controller name="gait">
      <!-- The inputs set how fast the gait's phase advances. Channel 0 walks the left side forward. -->
      <attr gain="5[rad/s]"/>
      <input channel="0" path="key.right"/>
      <input channel="1" path="key.left"/>
      <input channel="2" path="key.up"/>
      <input channel="3" path="key.down"/>

      <input channel="0" path="joy.right1"/>
      <input channel="1" path="joy.left1"/>
      <input channel="2" path="joy.up1"/>
      <input channel="3" path="joy.down1"/>

      <!-- A negative rotation of the legs about z moves the robot towards +x. -->
      <attr gain="-1"/>
      <output channel="0" path="hinge_leg1.targetpos"/>
      <output channel="1" path="hinge_leg2.targetpos"/>
      <output channel="2" path="hinge_leg3.targetpos"/>
      <output channel="3" path="hinge_leg4.targetpos"/>
      <output channel="4" path="hinge_leg5.targetpos"/>
      <output channel="5" path="hinge_leg6.targetpos"/>
    </controller>
  </controllers>
</conf>
