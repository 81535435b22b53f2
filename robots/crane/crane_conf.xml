<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A crane that slews, rises and folds. Drag its tip with the Reach tool, or steer it with the arrow keys, W and S.</desc>

  <controllers>
    <controller name="through">
      <input channel="0" path="key.right"/>
      <input channel="0" path="key.left" gain="-1"/>
      <input channel="0" path="joy.right1"/>
      <input channel="0" path="joy.left1" gain="-1"/>
      <input channel="1" path="key.up"/>
      <input channel="1" path="key.down" gain="-1"/>
      <input channel="1" path="joy.up1"/>
      <input channel="1" path="joy.down1" gain="-1"/>
      <input channel="2" path="key.s"/>
      <input channel="2" path="key.w" gain="-1"/>
      <input channel="2" path="joy.down2"/>
      <input channel="2" path="joy.up2" gain="-1"/>

      <!-- A key moves the end effector's goal for as long as it is held, and the joints follow. -->
      <attr type="diff" gain="0.4[m/s]"/>
      <output channel="0" path="tip.goal_trn[0]"/>
      <output channel="1" path="tip.goal_trn[1]"/>
      <output channel="2" path="tip.goal_trn[2]"/>
    </controller>
  </controllers>
</conf>
