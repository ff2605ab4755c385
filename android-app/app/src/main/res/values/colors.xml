<?xml version="1.0" encoding="utf-8"?>
<resources>
    <color name="accent">#1D5FD6</color>
    <color name="text_primary">#16202E</color>
    <color name="text_secondary">#3C4858</color>
    <color name="text_muted">#636F80</color>
    <color name="disabled">#B4BDC9</color>
    <color name="divider">#DFE4EB</color>
    <color name="background">#F2F4F8</color>
    <color name="surface">#FFFFFF</color>
    <color name="success">#12805C</color>
    <color name="warning">#A35C00</color>
    <color name="error">#C22F2F</color>
    <color name="marker">#E8710A</color>
    <color name="marker_background">#FFF1DE</color>
    <color name="scrim">#E616202E</color>
    <color name="ripple">#2916202E</color>
</resources>
