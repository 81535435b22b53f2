<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>An arm mounted on a wheeled base. The arrow keys drive; W A S D, Q E and Z X move the arm.</desc>
  <sky/>
  <ground/>
  <view eye="0.2 1.3 2.6" target="0.6 0.35 0"/>

  <robot name="rover" source="rover"/>
  <robot name="lbr3" source="lbr3" mount="rover/chassis/deck">
    <pose joint="Joint1" value="-20deg"/>
    <pose joint="Joint3" value="85deg"/>
    <pose joint="Joint5" value="40deg"/>
  </robot>

  <box name="carton" size="0.18 0.18 0.18"/>
  <pmat name="card" density="60" static_friction="0.5" dynamic_friction="0.5" cor="0.05"/>
  <vmat name="brown" colorname="#c79a62"/>
  <for var="i" begin="0" end="4">
    <body name="carton$i" trn="1.4 0.09+0.18*$i 0" rot="$i*14deg@y" auto_mass="true">
      <connector name="middle"/>
      <attach connector="middle" shape="carton" pmat="card" vmat="brown"/>
    </body>
  </for>
</scene>
