<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>Two arms, a rope and an eyelet, for gamepad or keys. To watch it threaded, type: play rope_table.csv</desc>
  <sky/>
  <ground/>
  <view eye="-0.3 1.32 1.15" target="0.02 0.82 0"/>

  <var name="top" value="0.7m"/>
  <var name="rope_radius" value="4mm"/>
  <var name="rope_young" value="4MPa"/>
  <var name="rope_segment" value="10mm"/>

  <vmat name="beech" colorname="#d9bf99" specular="0.1"/>
  <vmat name="graphite" colorname="#3a3f47" specular="0.2"/>
  <vmat name="brass" colorname="#e0ad3c" specular="0.8" shininess="70"/>
  <vmat name="blue" colorname="#1f6fe0" specular="0.1"/>
  <pmat name="wood" static_friction="0.5" dynamic_friction="0.45" cor="0"/>
  <pmat name="polished" static_friction="0.1" dynamic_friction="0.1" cor="0"/>

  <body name="table" dynamical="false" trn="0 $top 0">
    <box name="board" size="1.2 0.03 0.72"/>
    <box name="frame" size="1.1 0.05 0.62"/>
    <box name="leg" size="0.05 $top-0.08m 0.05"/>
    <!-- The light is nearly overhead, so that a hand's shadow shows where it will come down. -->
    <light name="sun" directional="true"/>
    <connector name="overhead" axis="0 1 0.12"/>
    <attach connector="overhead" light="sun"/>
    <connector name="under" trn="0 -0.015 0"/>
    <connector name="apron" trn="0 -0.055 0"/>
    <attach connector="under" shape="board" vmat="beech" pmat="wood"/>
    <attach connector="apron" shape="frame" vmat="graphite"/>
    <for var="i" begin="0" end="4">
      <connector name="corner$i" trn="0.525*cos($i*pi) -($top+0.08m)/2 0.285*sqrt(2)*sin($i*pi/2+pi/4)"/>
      <attach connector="corner$i" shape="leg" vmat="graphite"/>
    </for>
  </body>

  <!-- The eyelet is a ring of capsules round the x axis, with a hole 36 mm across. -->
  <body name="eyelet" dynamical="false" trn="0 $top+0.08m 0.02">
    <capsule name="arc" radius="4mm" height="2*22mm*sin(pi/20)"/>
    <cylinder name="post" radius="4mm" height="58mm"/>
    <cylinder name="foot" radius="18mm" height="6mm"/>
    <for var="i" begin="0" end="20">
      <connector name="rim$i" trn="0 22mm*cos($i*pi/10) 22mm*sin($i*pi/10)" rot="$i*18deg@x"/>
      <attach connector="rim$i" shape="arc" vmat="brass" pmat="polished"/>
    </for>
    <connector name="stem" trn="0 -51mm 0" axis="y"/>
    <connector name="sole" trn="0 -77mm 0" axis="y"/>
    <attach connector="stem" shape="post" vmat="brass" pmat="polished"/>
    <attach connector="sole" shape="foot" vmat="graphite"/>
  </body>

  <cable_material name="braid" density="800" young="$rope_young" damping="0.03s"/>
  <cable name="rope" material="braid" radius="$rope_radius" segment_length="$rope_segment" routing="path"
         vmat="blue" pmat="wood">
    <for var="i" begin="0" end="10">
      <node trn="-0.1-0.05*$i $top+$rope_radius 0.112+0.00016*$i^3"/>
    </for>
  </cable>

  <!-- Each arm starts with its hand pointing down, and its jaws across the rope. -->
  <robot name="left" source="lbr3" trn="-0.28 $top -0.2" rot="-90deg@y" controllers="false">
    <pose joint="Joint0" value="15deg"/>
    <pose joint="Joint1" value="22deg"/>
    <pose joint="Joint3" value="99deg"/>
    <pose joint="Joint5" value="59deg"/>
    <pose joint="Joint6" value="15deg"/>
  </robot>
  <robot name="right" source="lbr3" trn="0.28 $top -0.2" rot="-90deg@y" controllers="false">
    <pose joint="Joint0" value="-15deg"/>
    <pose joint="Joint1" value="22deg"/>
    <pose joint="Joint3" value="99deg"/>
    <pose joint="Joint5" value="59deg"/>
    <pose joint="Joint6" value="-15deg"/>
  </robot>
  <robot name="left_hand" source="parallel_gripper" mount="left/Segment6/tool" controllers="false"/>
  <robot name="right_hand" source="parallel_gripper" mount="right/Segment6/tool" controllers="false"/>

  <controllers>
    <!-- two_hands.py, beside this file, says what each channel is. -->
    <controller name="two_hands">
      <hint channel="0" value="0" text="Driving the left arm"/>
      <hint channel="0" value="1" text="Driving the right arm"/>
      <hint channel="0" value="2" text="Driving the left arm, which has the rope"/>
      <hint channel="0" value="3" text="Driving the right arm, which has the rope"/>
      <hint inputs="key.w key.a key.s key.d joy.up1 joy.left1 joy.down1 joy.right1" text="Move over the table"/>
      <hint inputs="key.up key.down joy.up2 joy.down2" text="Raise, lower"/>
      <hint inputs="key.left key.right joy.left2 joy.right2" text="Turn"/>
      <hint inputs="key.i key.j key.k key.l joy.dpad_up joy.dpad_left joy.dpad_down joy.dpad_right" text="Tilt"/>
      <hint inputs="key.e key.q joy.r2 joy.l2" text="Close, open"/>
      <hint inputs="key.space joy.a" text="Change arms"/>

      <input channel="0" path="key.d"/> <input channel="0" path="key.a" gain="-1"/>
      <input channel="0" path="joy.right1"/> <input channel="0" path="joy.left1" gain="-1"/>
      <input channel="1" path="key.up"/> <input channel="1" path="key.down" gain="-1"/>
      <input channel="1" path="joy.up2"/> <input channel="1" path="joy.down2" gain="-1"/>
      <input channel="2" path="key.s"/> <input channel="2" path="key.w" gain="-1"/>
      <input channel="2" path="joy.down1"/> <input channel="2" path="joy.up1" gain="-1"/>
      <input channel="3" path="key.i"/> <input channel="3" path="key.k" gain="-1"/>
      <input channel="3" path="joy.dpad_up"/> <input channel="3" path="joy.dpad_down" gain="-1"/>
      <input channel="4" path="key.left"/> <input channel="4" path="key.right" gain="-1"/>
      <input channel="4" path="joy.left2"/> <input channel="4" path="joy.right2" gain="-1"/>
      <input channel="5" path="key.l"/> <input channel="5" path="key.j" gain="-1"/>
      <input channel="5" path="joy.dpad_right"/> <input channel="5" path="joy.dpad_left" gain="-1"/>
      <input channel="6" path="key.e"/> <input channel="6" path="key.q" gain="-1"/>
      <input channel="6" path="joy.r2"/> <input channel="6" path="joy.l2" gain="-1"/>
      <input channel="7" path="key.space"/> <input channel="7" path="joy.a"/>

      <for var="i" begin="0" end="3">
        <input channel="20+$i" path="left_hand/palm/pinch.goal_trn[$i]"/>
        <input channel="27+$i" path="left_hand/palm/pinch.trn[$i]"/>
        <input channel="34+$i" path="left/Base.trn[$i]"/>
        <output channel="20+$i" path="left_hand/palm/pinch.goal_trn[$i]" type="diff"/>
        <output channel="23+$i" path="left_hand/palm/pinch.goal_turn[$i]" type="diff"/>
      </for>
      <for var="i" begin="0" end="4">
        <input channel="23+$i" path="left_hand/palm/pinch.goal_rot[$i]"/>
        <input channel="30+$i" path="left_hand/palm/pinch.rot[$i]"/>
      </for>
      <input channel="37" path="left_hand/grip.holding"/>
      <output channel="26" path="left_hand/jaw.targetpos" type="diff"/>

      <for var="i" begin="0" end="3">
        <input channel="40+$i" path="right_hand/palm/pinch.goal_trn[$i]"/>
        <input channel="47+$i" path="right_hand/palm/pinch.trn[$i]"/>
        <input channel="54+$i" path="right/Base.trn[$i]"/>
        <output channel="40+$i" path="right_hand/palm/pinch.goal_trn[$i]" type="diff"/>
        <output channel="43+$i" path="right_hand/palm/pinch.goal_turn[$i]" type="diff"/>
      </for>
      <for var="i" begin="0" end="4">
        <input channel="43+$i" path="right_hand/palm/pinch.goal_rot[$i]"/>
        <input channel="50+$i" path="right_hand/palm/pinch.rot[$i]"/>
      </for>
      <input channel="57" path="right_hand/grip.holding"/>
      <output channel="46" path="right_hand/jaw.targetpos" type="diff"/>

      <!-- The servos lag behind their targets by 0.05 s in this scene, and the elbows stay up. -->
      <for var="n" begin="0" end="7">
        <output channel="60" path="left/Joint$n.damper" gain="25000[Nm*s/rad]"/>
        <output channel="60" path="right/Joint$n.damper" gain="25000[Nm*s/rad]"/>
      </for>
      <output channel="60" path="left/Joint2.ik_locked"/>
      <output channel="60" path="right/Joint2.ik_locked"/>
    </controller>
  </controllers>
</scene>
