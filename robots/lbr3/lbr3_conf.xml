<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A seven-axis arm. A and D turn it, W and S lean it, Q and E bend its elbow, Z and X its wrist.</desc>
  <root path="Base"/>
  <orientation front="1 0 0" up="0 1 0"/>

  <controllers>
    <controller name="through">
      <input channel="0" path="key.a"/>
      <input channel="0" path="key.d" gain="-1"/>
      <input channel="1" path="key.w"/>
      <input channel="1" path="key.s" gain="-1"/>
      <input channel="2" path="key.e"/>
      <input channel="2" path="key.q" gain="-1"/>
      <input channel="3" path="key.x"/>
      <input channel="3" path="key.z" gain="-1"/>

      <!-- A key moves its joint's target for as long as it is held. -->
      <attr type="diff" gain="45[deg/s]"/>
      <output channel="0" path="Joint0.targetpos"/>
      <output channel="1" path="Joint1.targetpos"/>
      <output channel="2" path="Joint3.targetpos"/>
      <output channel="3" path="Joint5.targetpos"/>
    </controller>
  </controllers>
</conf>
