<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A two-jawed hand to mount on an arm. It holds ropes. V or the right trigger closes it; B or the left one opens it.</desc>
  <root path="palm"/>

  <controllers>
    <controller name="through">
      <input channel="0" path="key.b"/>
      <input channel="0" path="key.v" gain="-1"/>
      <input channel="0" path="joy.l2"/>
      <input channel="0" path="joy.r2" gain="-1"/>
      <output channel="0" path="jaw.targetpos" type="diff" gain="50[mm/s]"/>
    </controller>
  </controllers>
</conf>
