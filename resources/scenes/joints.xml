<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>Every kind of joint, hung from two rails. The red weight breaks its joint as it swings through.</desc>
  <sky/>
  <ground/>
  <view eye="0.9 1.7 4.3" target="0 0.85 0"/>

  <pmat name="wood" density="700" cor="0.2"/>
  <vmat name="frame" colorname="#59606b"/>
  <vmat name="steel" colorname="#b9bec6" specular="0.7" shininess="70"/>
  <capsule name="stem" radius="0.012" height="0.3" mass="false"/>
  <box name="block" size="0.16 0.12 0.08"/>
  <sphere name="knob" radius="0.028" collision="false" mass="false"/>
  <box name="rail" size="3.7 0.04 0.04"/>
  <box name="leg" size="0.04 1.62 0.04"/>

  <!-- The stations stand in two rows of seven. A "hook" has the scene's axes, and an "across" has z along the rail. -->
  <body name="rack" dynamical="false">
    <attr vmat="frame"/>
    <for var="row" begin="0" end="2">
      <connector name="rail$row" trn="0 1.6-0.75*$row 0"/>
      <connector name="leg$row" trn="1.85*(2*$row-1) 0.81 0"/>
      <attach connector="rail$row" shape="rail"/>
      <attach connector="leg$row" shape="leg"/>
      <for var="i" begin="0" end="7">
        <connector name="hook$row$i" trn="0.5*($i-3) 1.55-0.75*$row 0"/>
        <connector name="across$row$i" trn="0.5*($i-3) 1.55-0.75*$row 0" axis="x" normal="y"/>
        <connector name="down$row$i" trn="0.5*($i-3) 1.55-0.75*$row 0" axis="-y" normal="x"/>
        <attach connector="hook$row$i" shape="knob" vmat="steel"/>
      </for>
    </for>
  </body>

  <!-- A bob is a block on a stem, and weighs about 1 kg. -->
  <module name="bob">
    <body name="bob" auto_mass="true">
      <connector name="hook"/>
      <connector name="across" axis="x" normal="y"/>
      <connector name="down" axis="-y" normal="x"/>
      <connector name="middle" trn="0 -0.15 0" axis="y"/>
      <connector name="end" trn="0 -0.34 0"/>
      <vmat name="paint" colorname="$colour"/>
      <attach connector="middle" shape="stem" vmat="steel"/>
      <attach connector="end" shape="block" vmat="paint" pmat="wood"/>
    </body>
  </module>

  <var name="colour" value="#2f8fd0"/>
  <for var="i" begin="0" end="7"><import name="top$i" path="bob"/></for>
  <fixjoint name="fixed" sock="rack/hook00" plug="top0/bob/hook"/>
  <hinge name="hinge" sock="rack/hook01" plug="top1/bob/hook" pos="25deg"/>
  <slider name="slider" sock="rack/across02" plug="top2/bob/across" range="-0.15 0.15" pos="0.12" spring="10"/>
  <universaljoint name="universal" sock="rack/down03" plug="top3/bob/down" pos="30deg 0" vel="0 1.5"/>
  <balljoint name="ball" sock="rack/down04" plug="top4/bob/down" pos="20deg@x" vel="0 1.5 4"/>
  <spring name="spring" sock="rack/hook05" plug="top5/bob/hook" spring="110"/>
  <!-- A screw joint is a prismatic axis and a revolute axis, geared together. -->
  <joint6 name="screw" sock="rack/down06" plug="top6/bob/down">
    <axis name="z" range="0 0.2" spring="140"/>
    <axis name="twist"/>
  </joint6>
  <gear up="screw/z" down="screw/twist" ratio="60" type="pos"/>

  <var name="colour" value="#3fae6a"/>
  <for var="i" begin="0" end="6">
    <import name="low$i" path="bob"><attr linear_damping="1.5"/></import>
  </for>
  <point_to_point name="point_to_point" sock="rack/down10" plug="low0/bob/down"/>
  <conic_limit name="cone" sock="rack/down10" plug="low0/bob/down" angle="20deg"/>
  <point_to_line name="point_to_line" sock="rack/across11" plug="low1/bob/across"/>
  <point_to_plane name="point_to_plane" sock="rack/down12" plug="low2/bob/down"/>
  <line_to_line name="line_to_line" sock="rack/across13" plug="low3/bob/across"/>
  <plane_to_plane name="plane_to_plane" sock="rack/down14" plug="low4/bob/down"/>
  <freejoint name="free" sock="rack/hook15" plug="low5/bob/hook"/>
  <distance name="tether" sock="rack/hook15" plug="low5/bob/hook" range="0 0.15"/>

  <!-- The joint carries 10.5 N at rest, and would carry 27 N in a swing from 80 degrees. -->
  <import name="weak" path="bob"><var name="colour" value="#d8402f"/></import>
  <joint6 name="breakable" sock="rack/across16" plug="weak/bob/across" break_force="24">
    <axis name="twist" pos="-80deg"/>
  </joint6>

  <!-- The geometric constraints start at rest. The arrow keys push their bobs, to show their degrees of freedom. -->
  <controllers>
    <controller name="through">
      <input channel="0" path="key.right"/>
      <input channel="0" path="key.left" gain="-1"/>
      <input channel="1" path="key.down"/>
      <input channel="1" path="key.up" gain="-1"/>
      <for var="i" begin="0" end="6">
        <output channel="0" path="low$i/bob.force[0]" gain="1"/>
        <output channel="1" path="low$i/bob.force[2]" gain="1"/>
      </for>
    </controller>
  </controllers>
</scene>
