<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>An arm beside ten dominoes. In the joint list, set Joint1 to 50 and then Joint0 to -90.</desc>
  <sky/>
  <ground/>
  <view eye="-0.1 1.05 -1.9" target="-0.3 0.33 0.6"/>

  <robot name="lbr3" source="lbr3"/>

  <!-- Each domino weighs 1 kg. -->
  <box name="tile" size="0.25 0.7 0.06"/>
  <pmat name="balsa" density="1/(0.25*0.7*0.06)" cor="0.1"/>

  <var name="pitch" value="0.25*cos(45deg)"/>
  <for var="i" begin="0" end="10">
    <body name="domino$i" trn="0.3-$i*$pitch 0.35 0.3+$i*$pitch" rot="-45deg@y" auto_mass="true">
      <connector name="middle"/>
      <vmat name="paint" diffuse="0.13+0.05*$i 0.62-0.035*$i 0.72+0.012*$i"/>
      <attach connector="middle" shape="tile" vmat="paint" pmat="balsa"/>
    </body>
  </for>
</scene>
