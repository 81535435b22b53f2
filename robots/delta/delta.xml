<?xml version="1.0" encoding="utf-8"?>
<!--
  A delta robot. Three parallelograms keep its platform level, which makes five spatial loops. Each rod hangs on a
  universal joint, so that it cannot spin about its own axis, and ends in a ball joint.
-->
<namespace name="delta">
  <attr unit_length="mm"/>
  <var name="base_radius" value="120"/>
  <var name="platform_radius" value="50"/>
  <var name="arm" value="220"/>
  <var name="rod" value="500"/>
  <var name="half_width" value="45"/>

  <pmat name="alloy" density="1.2[g/cm^3]"/>
  <vmat name="white" colorname="#e9ebee" specular="0.4"/>
  <vmat name="red" colorname="#d8402f" specular="0.45"/>
  <vmat name="carbon" colorname="#2c3036"/>
  <vmat name="steel" colorname="#b9bec6" specular="0.7" shininess="70"/>
  <attr pmat="alloy" auto_mass="true"/>

  <cylinder name="disc" radius="150" height="36"/>
  <cylinder name="motor" radius="38" height="90"/>
  <box name="post" size="36 36 876"/>
  <box name="beam" size="400 36 36"/>
  <capsule name="upper_arm" radius="16" height="$arm"/>
  <cylinder name="yoke" radius="7" height="2*$half_width"/>
  <capsule name="strut" radius="5" height="$rod"/>
  <sphere name="ball" radius="11"/>
  <cylinder name="plate" radius="$platform_radius+8" height="14"/>
  <cylinder name="nozzle" radius="14" height="50"/>

  <!-- The robot is modelled with z up, and the conf file stands it upright. -->
  <body name="base" dynamical="false">
    <connector name="top" trn="0 0 58"/>
    <attach connector="top" shape="disc" vmat="white"/>
    <for var="i" begin="0" end="3">
      <var name="a" value="$i*120deg"/>
      <connector name="motor$i" trn="$base_radius*cos($a) $base_radius*sin($a) 0" rot="$a@z*-90deg@x"/>
      <connector name="beam$i" trn="330*cos($a) 330*sin($a) 58" rot="$a@z"/>
      <connector name="post$i" trn="548*cos($a) 548*sin($a) -362" rot="$a@z"/>
      <attach connector="motor$i" shape="motor" vmat="carbon"/>
      <attach connector="beam$i" shape="beam" vmat="steel"/>
      <attach connector="post$i" shape="post" vmat="steel"/>
    </for>
  </body>

  <body name="platform">
    <connector name="middle"/>
    <connector name="nozzle" trn="0 0 -25"/>
    <connector name="tool" trn="0 0 -50"/>
    <attach connector="middle" shape="plate" vmat="red"/>
    <attach connector="nozzle" shape="nozzle" vmat="steel"/>
    <for var="i" begin="0" end="3">
      <var name="a" value="$i*120deg"/>
      <connector name="yoke$i" trn="$platform_radius*cos($a) $platform_radius*sin($a) 0" rot="$a@z*-90deg@x"/>
      <attach connector="yoke$i" shape="yoke" vmat="steel"/>
      <for var="k" begin="0" end="2">
        <var name="w" value="(2*$k-1)*$half_width"/>
        <connector name="seat$i$k" trn="$platform_radius*cos($a)-$w*sin($a) $platform_radius*sin($a)+$w*cos($a) 0"
                   rot="$a@z*90deg@z*-146deg@x"/>
      </for>
    </for>
  </body>

  <!-- A motor's angle is how far its arm is below the horizontal. -->
  <for var="i" begin="0" end="3">
    <body name="arm$i">
      <connector name="shaft"/>
      <connector name="middle" trn="$arm/2 0 0" axis="x"/>
      <connector name="yoke" trn="$arm 0 0"/>
      <connector name="elbow0" trn="$arm 0 -$half_width" axis="x" normal="z"/>
      <connector name="elbow1" trn="$arm 0 $half_width" axis="x" normal="z"/>
      <attach connector="middle" shape="upper_arm" vmat="red"/>
      <attach connector="yoke" shape="yoke" vmat="steel"/>
    </body>
    <hinge name="motor$i" sock="base/motor$i" plug="arm$i/shaft" range="-35deg 85deg" pos="20deg" targetpos="20deg"
           spring="2000[Nm/rad]" damper="200[Nm*s/rad]" flim="20Nm"/>
    <for var="k" begin="0" end="2">
      <body name="rod$i$k">
        <connector name="top"/>
        <connector name="middle" trn="0 0 $rod/2"/>
        <connector name="end" trn="0 0 $rod"/>
        <attach connector="middle" shape="strut" vmat="carbon"/>
        <attach connector="top" shape="ball" vmat="steel"/>
        <attach connector="end" shape="ball" vmat="steel"/>
      </body>
      <universaljoint name="elbow$i$k" sock="arm$i/elbow$k" plug="rod$i$k/top" pos="104deg 0"/>
      <balljoint name="wrist$i$k" sock="platform/seat$i$k" plug="rod$i$k/end"/>
    </for>
  </for>
  <contact_group all_bodies="true" enable="false"/>
</namespace>
