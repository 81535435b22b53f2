<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>The arm, waving by itself: a Python controller makes its first five joints follow sin(t/3).</desc>
  <root path="Base"/>
  <orientation front="1 0 0" up="0 1 0"/>

  <controllers>
    <controller name="sine">
      <input channel="0" path="time"/>
      <for var="n" begin="0" end="5">
        <output channel="0" path="Joint$n.targetpos"/>
        <output channel="1" path="Joint$n.targetvel"/>
      </for>
    </controller>
  </controllers>
</conf>
