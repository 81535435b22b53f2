<scene format="1">
  <ground/>
  <robot name="swing" source="swing/swing.xml" trn="1 0 0"/>
  <body name="crate" mass="2" inertia="0.02" trn="0 0.1 0">
    <connector name="middle"/>
    <box name="box" size="0.2 0.2 0.2"/>
    <attach connector="middle" shape="box"/>
  </body>
</scene>
