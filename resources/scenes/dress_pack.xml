<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>Will the cable survive the arm's program? Press Check in the Cables panel. Its wrist span is too short.</desc>
  <sky/>
  <ground/>
  <view eye="-0.2 0.75 1.3" target="0.1 0.39 0"/>

  <!-- These are the span lengths, and the clamp's position along the forearm. linkwork run can override them. -->
  <var name="shoulder" value="470mm"/>
  <var name="elbow" value="300mm"/>
  <var name="wrist" value="172mm"/>
  <var name="forearm_clamp" value="35mm"/>

  <!-- Run in the Study panel, or linkwork study, seeks span lengths that keep a tenth inside every limit. -->
  <study name="lengths" runs="80" finer="true">
    <vary name="shoulder" values="430mm:520mm"/>
    <vary name="elbow" values="270mm:340mm"/>
    <vary name="wrist" values="160mm:240mm"/>
    <require measure="cable_margin" above="10%"/>
  </study>

  <robot name="arm" source="lbr3">
    <pose joint="Joint1" value="10deg"/>
    <pose joint="Joint3" value="50deg"/>
    <pose joint="Joint5" value="20deg"/>
  </robot>
  <program filename="dress_pack.csv"/>

  <cable_material name="control_cable" mass_per_length="65[g/m]" bend_stiffness="0.004[N*m^2]"
                  twist_stiffness="0.003[N*m^2]" stretch_stiffness="5kN" damping="0.05s"
                  min_bend_radius="25mm" max_twist="360[deg/m]" max_tension="50N"/>
  <vmat name="jacket" colorname="#2f7fe0" specular="0.3"/>
  <pmat name="polyurethane" static_friction="0.5" dynamic_friction="0.4"/>

  <cable name="pack" material="control_cable" radius="3.5mm" segment_length="8mm" linear_damping="1" vmat="jacket"
         pmat="polyurethane">
    <node connector="base/eye" joint="lock"/>
    <node connector="upper_arm/eye" joint="lock" length="$shoulder"/>
    <node connector="forearm/eye" joint="lock" length="$elbow"/>
    <node connector="tool/eye" joint="lock" length="$wrist"/>
  </cable>

  <!-- A clamp is a collar on a post, 45 mm behind a link's axis. The cable runs along the z of its eye. -->
  <vmat name="black" colorname="#26292e"/>
  <cylinder name="collar" radius="6.5mm" height="10mm" collision="false"/>
  <box name="post" size="26mm 6mm 8mm" collision="false"/>
  <module name="clamp">
    <connector name="eye" rot="$lean@z*-90deg@x"/>
    <connector name="stem" trn="17mm 0 0"/>
    <connector name="foot" trn="45mm -$height 0"/>
    <attach connector="eye" shape="collar" vmat="black"/>
    <attach connector="stem" shape="post" vmat="black"/>
    <fixjoint name="bolt" sock="arm/$link/shell" plug="foot"/>
  </module>
  <body name="base" mass="10g" inertia="1e-6">
    <var name="link" value="Base"/> <var name="height" value="25mm"/> <var name="lean" value="25deg"/>
    <import path="clamp" merge="true"/>
  </body>
  <body name="upper_arm" mass="10g" inertia="1e-6">
    <var name="link" value="Segment2"/> <var name="height" value="75mm"/> <var name="lean" value="0deg"/>
    <import path="clamp" merge="true"/>
  </body>
  <body name="forearm" mass="10g" inertia="1e-6">
    <var name="link" value="Segment4"/> <var name="height" value="$forearm_clamp"/> <var name="lean" value="15deg"/>
    <import path="clamp" merge="true"/>
  </body>
  <body name="tool" mass="10g" inertia="1e-6">
    <var name="link" value="Segment6"/> <var name="height" value="30mm"/> <var name="lean" value="-15deg"/>
    <import path="clamp" merge="true"/>
  </body>

  <cylinder name="barrel" radius="17mm" height="50mm"/>
  <cylinder name="nozzle" radius="5mm" height="30mm"/>
  <vmat name="steel" colorname="#aab1bc" specular="0.6"/>
  <body name="dispenser" mass="200g" inertia="1e-4">
    <connector name="back" trn="0 0 -26mm"/>
    <connector name="middle"/>
    <connector name="tip" trn="0 0 40mm"/>
    <attach connector="middle" shape="barrel" vmat="steel"/>
    <attach connector="tip" shape="nozzle" vmat="black"/>
    <fixjoint name="bolt" sock="arm/Segment6/tool" plug="back"/>
  </body>
</scene>
