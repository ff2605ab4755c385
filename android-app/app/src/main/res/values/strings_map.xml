<?xml version="1.0" encoding="utf-8"?>
<resources>
    <!-- The map -->
    <string name="plan">Floor plan</string>
    <string name="fit">Fit</string>
    <string name="floor">Floor %1$d</string>
    <string name="other_floor">Another floor</string>
    <string name="floor_number">Floor number, from -999 to 999</string>

    <!-- Surveying -->
    <string name="standing">Standing</string>
    <string name="walking">Walking</string>
    <string name="unlabelled">Just walk</string>
    <string name="start">Start</string>
    <string name="pause">Pause</string>
    <string name="undo">Undo</string>
    <string name="finish">Finish</string>
    <string name="loading_site">Loading the site…</string>
    <string name="tap_point">Tap where you stand.</string>
    <string name="tap_start">Tap where you are, and start walking.</string>
    <string name="walk_on">Walk straight. Tap each waypoint as you pass it.</string>
    <string name="walk_on_without_steps">Walk straight at a constant speed. Tap each waypoint.</string>
    <string name="demo_walk_on">Tap a waypoint for the phone to walk to.</string>
    <string name="start_unlabelled">Choose your floor and press Start.</string>
    <string name="walk_unlabelled">Recording. Walk through the whole floor.</string>
    <string name="hold_still">Hold still until the phone vibrates.</string>
    <string name="hold_for_scan">Hold still. Android allows the next scan in %1$d s.</string>
    <string name="batch_saved">Saved.</string>
    <string name="batch_undone">Undone.</string>
    <string name="no_signal">No access point was measured there, so nothing was saved.</string>
    <string name="empty_leg">No scan was made on that leg.</string>
    <string name="too_fast">That is too far to have walked, so the tap was ignored.</string>
    <string name="too_long">Paused, because the last waypoint was too long ago.</string>
    <string name="pause_before_leaving">Press Pause before you leave the survey.</string>
    <string name="disk_full">Not saved: the phone’s storage is full or failing.</string>
    <string name="saved_now">%1$s saved</string>
    <string name="kept_on_phone">%1$s Scans are safe on this phone.</string>
    <string name="needs_both">%1$d more for 90%% regions, %2$d more for 95%%</string>
    <string name="needs_95">Enough for 90%% regions; %1$d more for 95%%</string>
    <string name="needs_none">Enough for 90%% and 95%% regions</string>

    <!-- Locating -->
    <string name="start_locating">Start locating</string>
    <string name="stop">Stop</string>
    <string name="locating">Locating</string>
    <string name="locating_shared">Locating, and sharing with the live view</string>
    <string name="not_locating">Where am I?</string>
    <string name="finding">Finding you…</string>
    <string name="locate_hint">The circle and the rectangle each hold your position as often as you ask.</string>
    <string name="demo_walk">Tap to send the simulated phone (×) there.</string>
    <string name="outside">Outside the surveyed area</string>
    <string name="outside_detail">These signals match no place in the survey.</string>
    <string name="no_known_ap">No known access point</string>
    <string name="no_fix">No fix (%1$s)</string>
    <string name="no_fix_detail">Nothing heard here gives a position on this site.</string>
    <string name="within">Within %1$.1f m, %2$d%% of the time</string>
    <string name="within_by_model">Probably within %1$.1f m. This comes from the noise model and is not guaranteed.</string>
    <string name="within_extrapolated">Probably within %1$.1f m, estimated from the last fix</string>
    <string name="no_region">No region: the survey has only enough places for %1$d%%</string>
    <string name="no_region_now">No region can be promised for this fix</string>
    <string name="other_zones">Or perhaps in %1$s</string>
    <string name="other_floors">The floor is uncertain. Also possible: %1$s</string>
    <string name="facing">Facing %1$s</string>
    <string name="seconds_ago">%1$d s ago</string>
    <string name="minutes_ago">%1$d min ago</string>
    <string name="ranging">Ranging %1$s</string>
    <string name="rssi_only">Signal strength only</string>
    <string name="with_scan_age">%1$s · scan %2$d s old</string>
    <string name="no_response">no answer</string>
    <string name="confidence">Confidence</string>
    <string name="share_live">Share my position with the live view</string>
    <plurals name="share_with_history">
        <item quantity="one">Share my position. History is on: it is kept for %d day.</item>
        <item quantity="other">Share my position. History is on: it is kept for %d days.</item>
    </plurals>

    <!-- Clockwise from north -->
    <string-array name="compass_points">
        <item>north</item>
        <item>north-east</item>
        <item>east</item>
        <item>south-east</item>
        <item>south</item>
        <item>south-west</item>
        <item>west</item>
        <item>north-west</item>
    </string-array>
</resources>
