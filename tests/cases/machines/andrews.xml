<scene format="1" up="y">
  <!-- Andrews' squeezing mechanism, with the parameters of problem "andrews" in the Bari test set for IVP solvers.
       Put a torque of 0.033 N·m on the crank. Its angle is then 15.8107712 rad at 0.03 s. -->
  <gravity accel="0 0 0"/>
  <body name="frame" dynamical="false">
    <connector name="o"/><connector name="a" trn="-0.06934 -0.00227 0"/>
    <connector name="b" trn="-0.03635 0.03273 0"/><connector name="c" trn="0.014 0.072 0"/>
  </body>
  <body name="crank" mass="0.04325" inertia="2.194e-6" center="0.00092 0 0">
    <connector name="in"/><connector name="out" trn="0.007 0 0"/>
  </body>
  <body name="k2" mass="0.00365" inertia="4.41e-7" center="-0.0115 0 0">
    <connector name="in"/><connector name="e" trn="-0.028 0 0"/>
  </body>
  <body name="k3" mass="0.02373" inertia="5.255e-6" center="0.01043 -0.01874 0">
    <connector name="in"/><connector name="e" trn="0 -0.035 0"/><connector name="d" trn="0.02 -0.018 0"/>
  </body>
  <body name="k4" mass="0.00706" inertia="5.667e-7" center="0 -0.00579 0">
    <connector name="in"/><connector name="e" trn="0 -0.02 0"/>
  </body>
  <body name="k5" mass="0.0705" inertia="1.169e-5" center="0.02308 0.00916 0">
    <connector name="in"/><connector name="out" trn="0.04 0 0"/>
  </body>
  <body name="k6" mass="0.00706" inertia="5.667e-7" center="0.00579 0 0">
    <connector name="in"/><connector name="e" trn="0.02 0 0"/>
  </body>
  <body name="k7" mass="0.05498" inertia="1.912e-5" center="-0.00449 -0.01228 0">
    <connector name="in"/><connector name="out" trn="0 -0.04 0"/>
  </body>
  <!-- The spring is a slider between two bodies of next to no mass. -->
  <body name="tube" mass="1e-7" inertia="1e-11"><connector name="in"/><connector name="bore" axis="x"/></body>
  <body name="rod" mass="1e-7" inertia="1e-11"><connector name="in"/><connector name="bore" axis="x"/></body>
  <hinge name="beta" sock="frame/o" plug="crank/in" pos="-0.0617138900142764"/>
  <hinge name="theta" sock="crank/out" plug="k2/in"/>
  <hinge name="gamma" sock="frame/b" plug="k3/in" pos="0.455279819163070"/>
  <hinge name="delta" sock="frame/a" plug="k5/in" pos="0.487364979543843"/>
  <hinge name="phi" sock="k5/out" plug="k4/in" pos="0.222668390165886"/>
  <hinge name="epsilon" sock="frame/a" plug="k7/in" pos="1.23054744454982"/>
  <hinge name="omega" sock="k7/out" plug="k6/in" pos="-0.222668390165886"/>
  <hinge name="heel" sock="frame/c" plug="tube/in" pos="-2.05543"/>
  <slider name="spring" sock="tube/bore" plug="rod/bore" pos="0.0526725" spring="4530" targetpos="0.07785"/>
  <hinge sock="k2/e" plug="k3/e"/>
  <hinge sock="k2/e" plug="k4/e"/>
  <hinge sock="k2/e" plug="k6/e"/>
  <hinge sock="k3/d" plug="rod/in"/>
</scene>
