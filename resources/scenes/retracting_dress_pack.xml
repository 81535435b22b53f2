<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>A spring retractor draws the cable back through a guide, so no loop flaps at the wrist. Check gives its life.</desc>
  <sky/>
  <ground/>
  <view eye="-0.2 0.75 1.3" target="0.1 0.39 0"/>

  <!-- These are the span lengths, and the retractor's stroke. linkwork run can override them. -->
  <var name="shoulder" value="470mm"/>
  <var name="elbow" value="285mm"/>
  <var name="wrist" value="168mm"/>
  <var name="stroke" value="100mm"/>

  <robot name="arm" source="lbr3">
    <pose joint="Joint1" value="10deg"/>
    <pose joint="Joint3" value="50deg"/>
    <pose joint="Joint5" value="20deg"/>
  </robot>
  <program filename="dress_pack.csv"/>

  <cable_material name="control_cable" mass_per_length="65[g/m]" droop="300mm 134mm"
                  twist_stiffness="0.003[N*m^2]" stretch_stiffness="5kN" damping="0.05s"
                  min_bend_radius="25mm" max_twist="360[deg/m]" max_tension="50N"
                  bend_cycles="5e6" flex_radius="50mm" twist_cycles="5e6" flex_twist="180[deg/m]"/>
  <vmat name="jacket" colorname="#2f7fe0" specular="0.3"/>
  <pmat name="polyurethane" static_friction="0.5" dynamic_friction="0.4"/>

  <cable name="pack" material="control_cable" radius="3.5mm" segment_length="8mm" linear_damping="1" vmat="jacket"
         pmat="polyurethane">
    <node connector="base" joint="lock"/>
    <node connector="carriage/clamp" joint="lock" length="$shoulder" bulge="-1 0 0"/>
    <node connector="guide" joint="slide" length="$elbow" bulge="-1 0 0"/>
    <node connector="tool" joint="lock" length="$wrist" bulge="-1 0 0"/>
  </cable>

  <!-- Each of these lies 45 mm behind a link's axis. The cable runs along its z. -->
  <connector name="base" on="arm/Base/shell" trn="-45mm 25mm 0" rot="25deg@z*-90deg@x"/>
  <connector name="rail" on="arm/Segment2/shell" trn="-45mm 0 0" rot="-90deg@x"/>
  <connector name="guide" on="arm/Segment4/shell" trn="-45mm 35mm 0" rot="-90deg@x"/>
  <connector name="tool" on="arm/Segment6/shell" trn="-45mm 30mm 0" rot="-15deg@z*-90deg@x"/>

  <vmat name="black" colorname="#26292e"/>
  <vmat name="orange" colorname="#e8772e"/>
  <cylinder name="collar" radius="6.5mm" height="10mm" collision="false" mass="false"/>
  <box name="post" size="26mm 8mm 6mm" collision="false" mass="false"/>
  <box name="track" size="14mm 6mm $stroke+20mm" collision="false" mass="false"/>
  <connector name="base_post" on="base" trn="17mm 0 0"/>
  <connector name="guide_post" on="guide" trn="17mm 0 0"/>
  <connector name="tool_post" on="tool" trn="17mm 0 0"/>
  <connector name="rail_middle" on="rail" trn="13mm 0 $stroke/2"/>
  <attach connector="base" shape="collar" vmat="black"/>
  <attach connector="guide" shape="collar" vmat="orange"/>
  <attach connector="tool" shape="collar" vmat="black"/>
  <attach connector="base_post" shape="post" vmat="black"/>
  <attach connector="guide_post" shape="post" vmat="black"/>
  <attach connector="tool_post" shape="post" vmat="black"/>
  <attach connector="rail_middle" shape="track" vmat="black"/>

  <!-- The retractor's spring pulls with 0.5 N when retracted, and with 2.5 N after 100 mm. -->
  <body name="carriage" mass="10g" inertia="1e-6">
    <connector name="clamp"/>
    <box name="shape" size="14mm 14mm 18mm" collision="false"/>
    <attach connector="clamp" shape="shape" vmat="orange"/>
  </body>
  <slider name="retractor" sock="rail" plug="carriage/clamp" range="0 $stroke" pos="60mm" spring="20" damper="1"
          targetpos="-25mm"/>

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
