<namespace name="swing">
  <body name="post" dynamical="false" trn="0 1 0">
    <connector name="top"/>
  </body>
  <body name="arm" mass="1" inertia="0.01">
    <connector name="end" trn="0 0.3 0"/>
    <connector name="middle"/>
    <box name="bar" size="0.04 0.5 0.04"/>
    <attach connector="middle" shape="bar"/>
  </body>
  <hinge name="pivot" sock="post/top" plug="arm/end" spring="200" damper="10"/>
</namespace>
