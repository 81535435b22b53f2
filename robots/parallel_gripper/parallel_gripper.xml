<?xml version="1.0" encoding="utf-8"?>
<!-- This two-jaw gripper opens to 44 mm. It points along +z from its flange, so it mounts directly on a tool frame. -->
<namespace name="parallel_gripper">
  <attr unit_length="mm"/>

  <vmat name="orange" colorname="#f5741a" specular="0.45" shininess="60"/>
  <vmat name="steel" colorname="#c3c7ce" specular="0.7" shininess="70"/>
  <vmat name="graphite" colorname="#3a3f47" specular="0.3"/>
  <vmat name="black" colorname="#17191c" specular="0.05"/>
  <vmat name="lit" colorname="#35c8ff" emissive="0.1 0.5 0.7"/>
  <pmat name="casting" density="2.5[g/cm^3]"/>
  <pmat name="rubber" density="4[g/cm^3]" static_friction="1" dynamic_friction="0.9" cor="0"/>

  <!-- These are the collision shapes, which also give the masses. -->
  <attr visual="false"/>
  <box name="block" size="76 38 36"/>
  <box name="blade" size="8 16 60"/>

  <!-- These shapes are visual only. -->
  <namespace name="looks">
    <attr visual="true" collision="false" mass="false"/>
    <mesh name="housing" filename="meshes/housing.ply"/>
    <mesh name="trim" filename="meshes/trim.ply"/>
    <mesh name="fittings" filename="meshes/fittings.ply"/>
    <mesh name="lamp" filename="meshes/lamp.ply"/>
    <mesh name="carriage" filename="meshes/carriage.ply"/>
    <mesh name="finger" filename="meshes/finger.ply"/>
    <mesh name="pad" filename="meshes/pad.ply"/>
  </namespace>

  <attr auto_mass="true"/>
  <body name="palm" dynamical="false">
    <connector name="shell" rot="90deg@x"/>
    <connector name="middle" trn="0 0 32"/>
    <connector name="rail0" axis="x" normal="z"/>
    <connector name="rail1" axis="-x" normal="z"/>
    <!-- The grasp frame is between the pads, 8 mm from their tips. The pads close along its y. -->
    <connector name="pinch" trn="0 0 104" rot="-90deg@z"/>
  </body>
  <attach connector="palm/middle" shape="block" pmat="casting"/>
  <attach connector="palm/shell" shape="looks/housing" vmat="graphite"/>
  <attach connector="palm/shell" shape="looks/trim" vmat="orange"/>
  <attach connector="palm/shell" shape="looks/fittings" vmat="steel"/>
  <attach connector="palm/shell" shape="looks/lamp" vmat="lit"/>

  <for var="n" begin="0" end="2">
    <body name="finger$n">
      <connector name="rail" axis="x" normal="z"/>
      <connector name="shell" rot="90deg@x"/>
      <connector name="middle" trn="4 0 82"/>
    </body>
    <attach connector="finger$n/middle" shape="blade" pmat="rubber"/>
    <attach connector="finger$n/shell" shape="looks/carriage" vmat="graphite"/>
    <attach connector="finger$n/shell" shape="looks/finger" vmat="steel"/>
    <attach connector="finger$n/shell" shape="looks/pad" vmat="black"/>
  </for>

  <!-- "jaw" is how far each pad stands from the middle. One drive moves both, as a rack and pinion would. -->
  <slider name="jaw" sock="palm/rail0" plug="finger0/rail" range="0 22" pos="22" targetpos="22"
          spring="10000[N/m]" damper="800[N*s/m]" flim="40N"/>
  <slider name="follower" sock="palm/rail1" plug="finger1/rail" pos="22"/>
  <gear name="rack" up="jaw" down="follower" type="pos"/>
  <contact_group enable="false" all_bodies="true"/>

  <gripper name="grip" frame="palm/pinch" jaw_a="finger0" jaw_b="finger1" slip_force="15N"/>
</namespace>
