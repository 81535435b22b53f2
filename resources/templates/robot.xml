<?xml version="1.0" encoding="utf-8"?>
<!-- +y is up. Change a number, and the view follows. -->
<namespace name="$robot">
  <attr unit_length="mm" auto_mass="true"/>

  <pmat name="plastic" density="1.2[g/cm^3]"/>
  <vmat name="grey" colorname="slategray"/>
  <vmat name="orange" colorname="darkorange"/>

  <!-- A shape is attached to a body at a connector. -->
  <body name="base" dynamical="false">
    <box name="post" size="60 300 60"/>
    <connector name="middle" trn="0 150 0"/>
    <connector name="shoulder" trn="0 270 45"/>
    <attach connector="middle" shape="post" pmat="plastic" vmat="grey"/>
  </body>

  <body name="arm">
    <box name="bar" size="240 40 20"/>
    <connector name="middle" trn="100 0 0"/>
    <connector name="shoulder"/>
    <attach connector="middle" shape="bar" pmat="plastic" vmat="orange"/>
  </body>

  <!-- A hinge joins two connectors, and turns about their z. -->
  <hinge name="shoulder" sock="base/shoulder" plug="arm/shoulder"
         spring="50[Nm/rad]" damper="2[Nm*s/rad]"/>
</namespace>
