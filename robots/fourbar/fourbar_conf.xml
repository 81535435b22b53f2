<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A crank-rocker, the simplest closed loop. Up and Down turn the crank.</desc>
  <root path="frame"/>
  <orientation front="1 0 0" up="0 1 0" offset="-400mm"/>

  <!-- The stages open the knee, swing both sides to it, and close it. Negate the last two angles for knee down. -->
  <assembly spring="50" damper="5">
    <stage max_count="480">
      <disable path="knee"/>
      <lock path="drive" angle="0deg"/>
      <lock path="pin" angle="45deg"/>
      <lock path="pivot" angle="90deg"/>
    </stage>
    <stage max_count="480">
      <enable path="knee"/>
      <free path="pin"/>
      <free path="pivot"/>
    </stage>
  </assembly>

  <controllers>
    <controller name="through">
      <input channel="0" path="key.up"/>
      <input channel="0" path="key.down" gain="-1"/>
      <input channel="0" path="joy.up1"/>
      <input channel="0" path="joy.down1" gain="-1"/>
      <output channel="0" path="drive.targetvel" gain="2*pi"/>
    </controller>
  </controllers>
</conf>
