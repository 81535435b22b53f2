<?xml version="1.0" encoding="utf-8"?>
<!--
  A walker on six of Theo Jansen's legs, each of three closed loops. It faces +x, with +y up.
  Lengths are in Jansen's own units, here 2 mm each, so the bars have his well-known numbers.
-->
<namespace name="jansen">
  <attr unit_length="mm"/>
  <var name="u" value="2"/>

  <pmat name="tube" density="3[g/cm^3]"/>
  <pmat name="rubber" density="1.2[g/cm^3]" static_friction="0.25" dynamic_friction="0.25" cor="0"/>
  <pmat name="balsa" density="0.15[g/cm^3]"/>
  <vmat name="straw" colorname="#e4c566"/>
  <vmat name="teal" colorname="#2a9d9a"/>
  <vmat name="orange" colorname="#f07818"/>
  <vmat name="graphite" colorname="#33373d" specular="0.15"/>
  <vmat name="steel" colorname="#b9bec6" specular="0.7" shininess="70"/>
  <cylinder name="pin" radius="7" height="16" collision="false" mass="false"/>
  <sphere name="toe" radius="9"/>

  <!-- A bar runs from its connector a at (x0, y0) to its connector b at (x1, y1), where it has a pin. -->
  <module name="bar">
    <connector name="a" trn="$u*($x0) $u*($y0) 0"/>
    <connector name="b" trn="$u*($x1) $u*($y1) 0"/>
    <connector name="middle" trn="$u*($x0+$x1)/2 $u*($y0+$y1)/2 0" axis="$x1-($x0) $y1-($y0) 0"/>
    <capsule name="rod" radius="4.5" height="$u*sqrt(($x1-($x0))^2+($y1-($y0))^2)" collision="false"/>
    <attach connector="middle" shape="rod" pmat="tube" vmat="$paint"/>
    <attach connector="b" shape="pin" vmat="graphite"/>
  </module>

  <module name="link">
    <var name="x0" value="0"/> <var name="y0" value="0"/>
    <var name="x1" value="$length"/> <var name="y1" value="0"/>
    <import name="ab" path="bar"/>
  </module>

  <!-- A triangle has the sides ab (along x), bc and ca. Its corner c is on the +y side. -->
  <module name="triangle">
    <var name="cx" value="${($ab^2+$ca^2-$bc^2)/2/$ab}"/>
    <var name="cy" value="${sqrt($ca^2-($cx)^2)}"/>
    <var name="x0" value="0"/> <var name="y0" value="0"/> <var name="x1" value="$ab"/> <var name="y1" value="0"/>
    <import name="ab" path="bar"/>
    <var name="x0" value="$ab"/> <var name="x1" value="$cx"/> <var name="y1" value="$cy"/>
    <import name="bc" path="bar"/>
    <var name="x0" value="$cx"/> <var name="y0" value="$cy"/> <var name="x1" value="0"/> <var name="y1" value="0"/>
    <import name="ca" path="bar"/>
  </module>

  <!-- $turn is 0 or 1: the crank starts upright, or rotated 180 degrees. The other angles select the assembly mode. -->
  <module name="leg">
    <attr auto_mass="true"/>
    <var name="paint" value="orange"/>
    <body name="crank"><var name="length" value="15"/><import name="m" path="link"/></body>
    <var name="paint" value="straw"/>
    <body name="upper_rod"><var name="length" value="50"/><import name="m" path="link"/></body>
    <body name="lower_rod"><var name="length" value="61.9"/><import name="m" path="link"/></body>
    <body name="thigh"><var name="length" value="39.3"/><import name="m" path="link"/></body>
    <body name="tendon"><var name="length" value="39.4"/><import name="m" path="link"/></body>
    <var name="paint" value="teal"/>
    <body name="shoulder">
      <var name="ab" value="41.5"/> <var name="bc" value="55.8"/> <var name="ca" value="40.1"/>
      <import name="m" path="triangle"/>
    </body>
    <body name="foot">
      <var name="ab" value="36.7"/> <var name="bc" value="65.7"/> <var name="ca" value="49"/>
      <import name="m" path="triangle"/>
      <attach connector="m/bc/b" shape="toe" pmat="rubber" vmat="graphite"/>
    </body>

    <hinge name="axle" sock="frame/axle$n" plug="crank/m/ab/a" pos="90deg+$turn*180deg" damper="$drive"/>
    <attr unit_rotation="deg"/>
    <hinge name="upper_pin" sock="crank/m/ab/b" plug="upper_rod/m/ab/a" pos="69-224*$turn"/>
    <hinge name="lower_pin" sock="crank/m/ab/b" plug="lower_rod/m/ab/a" pos="160-223*$turn"/>
    <hinge name="shoulder_pivot" sock="frame/pivot$n" plug="shoulder/m/ab/a" pos="102-36*$turn"/>
    <hinge name="hip" sock="frame/pivot$n" plug="thigh/m/ab/a" pos="-64-52*$turn"/>
    <hinge name="tendon_pin" sock="shoulder/m/bc/b" plug="tendon/m/ab/a" pos="-161-16*$turn"/>
    <hinge name="knee" sock="thigh/m/ab/b" plug="foot/m/ab/a" pos="-109+17*$turn"/>
    <!-- These three joints close the loops. -->
    <hinge name="top" sock="shoulder/m/ab/b" plug="upper_rod/m/ab/b"/>
    <hinge name="bottom" sock="thigh/m/ab/b" plug="lower_rod/m/ab/b"/>
    <hinge name="heel" sock="foot/m/ab/b" plug="tendon/m/ab/b"/>
  </module>

  <!-- Legs 0 to 2 are on the left and 3 to 5 on the right, front to back. The middle ones stand further out. -->
  <body name="frame" auto_mass="true">
    <connector name="deck" trn="0 0 0"/>
    <box name="board" size="480 14 230"/>
    <attach connector="deck" shape="board" pmat="balsa" vmat="straw"/>
    <connector name="roof" trn="0 27 0"/>
    <box name="battery" size="200 40 130"/>
    <attach connector="roof" shape="battery" pmat="balsa" vmat="graphite"/>
    <connector name="nose" trn="100 27 0" axis="x"/>
    <cylinder name="lamp" radius="14" height="16" collision="false" mass="false"/>
    <attach connector="nose" shape="lamp" vmat="orange"/>

    <for var="side" begin="0" end="2">
      <for var="row" begin="0" end="3">
        <var name="n" value="${3*$side+$row}"/>
        <var name="x" value="${220-180*$row}"/>
        <var name="z" value="${(2*$side-1)*(145+45*$row*(2-$row))}"/>
        <connector name="axle$n" trn="$x 0 $z"/>
        <connector name="pivot$n" trn="$x-38*$u -7.8*$u $z"/>
        <connector name="axle_middle$n" trn="$x 0 $z/2"/>
        <connector name="pivot_middle$n" trn="$x-38*$u -7.8*$u $z/2"/>
        <cylinder name="shaft$n" radius="5" height="sqrt(($z)^2)" collision="false" mass="false"/>
        <attach connector="axle_middle$n" shape="shaft$n" vmat="steel"/>
        <attach connector="pivot_middle$n" shape="shaft$n" vmat="steel"/>
      </for>
    </for>
  </body>

  <!-- The middle crank of each side has the motor, and the others are geared to it. -->
  <for var="side" begin="0" end="2">
    <for var="row" begin="0" end="3">
      <var name="n" value="${3*$side+$row}"/>
      <var name="middle" value="${$row*(2-$row)}"/>
      <import name="leg$n" path="leg">
        <var name="turn" value="${($side-$middle)^2}"/>
        <var name="drive" value="$middle*1[Nm*s/rad]"/>
      </import>
    </for>
    <var name="motor" value="leg${3*$side+1}/axle"/>
    <gear up="$motor" down="leg${3*$side}/axle" type="pos" offset="(2*$side-1)*180deg"/>
    <gear up="$motor" down="leg${3*$side+2}/axle" type="pos" offset="(2*$side-1)*180deg"/>
  </for>
  <contact_group all_bodies="true" enable="false"/>
</namespace>
