<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A delta robot, whose platform stays level. The arrow keys move it about; W and S raise and lower it.</desc>
  <root path="base"/>
  <orientation front="1 0 0" up="0 0 1" offset="-800mm"/>

  <controllers>
    <controller name="through">
      <!-- Lowering an arm pushes the platform down and away from that arm. -->
      <for var="i" begin="0" end="3">
        <input channel="$i" path="key.right" gain="-cos($i*120deg)"/>
        <input channel="$i" path="key.left" gain="cos($i*120deg)"/>
        <input channel="$i" path="key.up" gain="-sin($i*120deg)"/>
        <input channel="$i" path="key.down" gain="sin($i*120deg)"/>
        <input channel="$i" path="key.w" gain="-1"/>
        <input channel="$i" path="key.s"/>
        <output channel="$i" path="motor$i.targetpos" type="diff" gain="35[deg/s]"/>
      </for>
    </controller>
  </controllers>
</conf>
