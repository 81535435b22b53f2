<?xml version="1.0" encoding="utf-8"?>
<!-- A crank-rocker: crank 100 mm, coupler 300, rocker 250, pivots 300 apart. The last hinge closes the loop. -->
<namespace name="fourbar">
  <attr unit_length="mm"/>
  <pmat name="steel" density="7.8[g/cm^3]"/>
  <vmat name="grey" colorname="#59606b"/>
  <vmat name="orange" colorname="#f5741a"/>
  <vmat name="blue" colorname="#2f8fd0"/>
  <vmat name="green" colorname="#3fae6a"/>
  <vmat name="chrome" colorname="#cfd3da" specular="0.7" shininess="70"/>

  <!-- A bar runs along x from its connector a to its connector b, and is drawn in the layer z = $layer. -->
  <module name="bar">
    <connector name="a"/>
    <connector name="b" trn="$length 0 0"/>
    <connector name="middle" trn="$length/2 0 $layer"/>
    <connector name="eye_a" trn="0 0 $layer"/>
    <connector name="eye_b" trn="$length 0 $layer"/>
    <box name="beam" size="$length 12 6"/>
    <cylinder name="eye" radius="13" height="6.4" mass="false"/>
    <cylinder name="pin" radius="5" height="12" mass="false"/>
    <attach connector="middle" shape="beam" pmat="steel" vmat="$paint"/>
    <attach connector="eye_a" shape="eye" vmat="$paint"/>
    <attach connector="eye_b" shape="eye" vmat="$paint"/>
    <attach connector="eye_a" shape="pin" vmat="chrome"/>
    <attach connector="eye_b" shape="pin" vmat="chrome"/>
  </module>

  <attr auto_mass="true"/>
  <body name="frame" dynamical="false">
    <import name="bar" path="../bar">
      <var name="length" value="300"/> <var name="layer" value="-14"/> <var name="paint" value="grey"/>
    </import>
    <box name="post" size="20 400 10" mass="false"/>
    <box name="foot" size="400 12 120" mass="false"/>
    <connector name="left" trn="0 -200 -22"/>
    <connector name="right" trn="300 -200 -22"/>
    <connector name="floor" trn="150 -394 -22"/>
    <attach connector="left" shape="post" vmat="grey"/>
    <attach connector="right" shape="post" vmat="grey"/>
    <attach connector="floor" shape="foot" vmat="grey"/>
  </body>
  <body name="crank">
    <import name="bar" path="../bar">
      <var name="length" value="100"/> <var name="layer" value="-7"/> <var name="paint" value="orange"/>
    </import>
  </body>
  <body name="coupler">
    <import name="bar" path="../bar">
      <var name="length" value="300"/> <var name="layer" value="0"/> <var name="paint" value="blue"/>
    </import>
  </body>
  <body name="rocker">
    <import name="bar" path="../bar">
      <var name="length" value="250"/> <var name="layer" value="-7"/> <var name="paint" value="green"/>
    </import>
  </body>

  <!-- The loop has two assembly modes. These starting angles select the knee-up one. -->
  <hinge name="drive" sock="frame/bar/a" plug="crank/bar/a" damper="50[Nm*s/rad]"/>
  <hinge name="pin" sock="crank/bar/b" plug="coupler/bar/a" pos="55deg"/>
  <hinge name="pivot" sock="frame/bar/b" plug="rocker/bar/a" pos="97deg"/>
  <hinge name="knee" sock="coupler/bar/b" plug="rocker/bar/b"/>
  <contact_group all_bodies="true" enable="false"/>
</namespace>
