<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name">Surefix</string>
    <string name="demo_badge">Demo: simulated radio</string>
    <string name="tab_locate">Locate</string>
    <string name="tab_survey">Survey</string>
    <string name="tab_hardware">Hardware</string>
    <string name="tab_site">Site</string>
    <string name="metres">%1$.1f m</string>
    <string name="whole_metres">%1$d m</string>
    <string name="percent">%1$d%%</string>

    <!-- Pairing -->
    <string name="pair_title">Pair this phone</string>
    <string name="pair_instructions">Scan the QR code from the console or from “surefix pair”, or paste its link here.</string>
    <string name="scan_code">Scan QR code</string>
    <string name="scan_code_instructions">Point the camera at the pairing code.</string>
    <string name="no_camera">No camera can be used. Cancel, and paste the link instead.</string>
    <string name="camera_denied">The camera is not allowed. Paste the link instead, or allow it in Settings.</string>
    <string name="pair_link">Pairing link</string>
    <string name="link_hint">surefix://pair?…</string>
    <string name="paste">Paste</string>
    <string name="phone_name">This phone’s name, as admins will see it</string>
    <string name="pair">Pair</string>
    <string name="pairing">Pairing…</string>
    <string name="pair_with">Scans will go to %1$s.</string>
    <string name="pair_with_pinned">Scans will go to %1$s, and only its own certificate will be trusted.</string>
    <string name="pair_replaces">This replaces the present pairing.</string>
    <string name="choose_site">Choose a site</string>
    <string name="load_sites">Load sites</string>
    <string name="demo_title">Just trying it out?</string>
    <string name="demo_instructions">Pair with the server of “make demo”. The app then uses a simulated radio, and needs no RTT hardware.</string>

    <!-- Hardware -->
    <string name="no_permission">Precise location is not allowed</string>
    <string name="no_permission_detail">Android shows Wi-Fi scans and ranges only to apps that may use precise location. Approximate is not enough.</string>
    <string name="allow">Allow</string>
    <string name="location_off">Location is switched off</string>
    <string name="location_off_detail">Android stops Wi-Fi scans and ranging while it is off.</string>
    <string name="turn_on_location">Turn on Location</string>
    <string name="wifi_off">Wi-Fi is switched off</string>
    <string name="wifi_off_detail">It has to be on, but need not be connected.</string>
    <string name="wifi_settings">Open Wi-Fi settings</string>
    <string name="no_rtt">This phone has no Wi-Fi RTT</string>
    <string name="no_rtt_detail">Surefix will use signal strength alone. That works, with wider regions and slower surveys.</string>
    <string name="rtt_unavailable">Ranging is unavailable just now</string>
    <string name="rtt_unavailable_detail">A hotspot, Wi-Fi being off or power saving can cause this. Until it is back, Surefix uses signal strength alone.</string>
    <string name="network_settings">Open network settings</string>
    <string name="searching">Looking for access points…</string>
    <string name="searching_detail">This takes a few seconds.</string>
    <string name="no_aps">No access point is heard</string>
    <string name="no_aps_detail">Move closer to one. Hidden networks, and those whose name ends in _nomap, are left out.</string>
    <string name="no_nearby">Nearby devices is not allowed</string>
    <string name="no_nearby_detail">No access point answers, and Android may need this permission for ranging.</string>
    <string name="no_responders">No access point answers ranging</string>
    <string name="no_responders_detail">The phone is ready, but the access points here lack 802.11mc or have it switched off. Surefix will use signal strength alone.</string>
    <string name="probe_again">Probe again</string>
    <string name="ready">Ready to range</string>
    <string name="ready_detail">The phone, its permissions and the access points all work.</string>
    <string name="label_rtt">Wi-Fi RTT</string>
    <string name="mc">802.11mc</string>
    <string name="mc_and_az">802.11mc and az</string>
    <string name="absent">Not in this phone</string>
    <string name="label_permission">Precise location</string>
    <string name="granted">Allowed</string>
    <string name="not_granted">Not allowed</string>
    <string name="label_location">Location switch</string>
    <string name="label_wifi">Wi-Fi scanning</string>
    <string name="on">On</string>
    <string name="off">Off</string>
    <string name="label_probe">APs that don’t advertise</string>
    <string name="probed">Probed</string>
    <string name="not_probed">Can’t be probed</string>
    <string name="label_scans">Passive scans</string>
    <string name="throttled">4 in 2 minutes</string>
    <string name="unthrottled">Not throttled</string>
    <string name="aps_title">Access points: %1$d of %2$d answer</string>
    <string name="ap_detail">%1$s · %2$d dBm, %3$d s ago</string>
    <string name="advertises">Advertises RTT</string>
    <string name="advertises_az">Advertises only 802.11az</string>
    <string name="does_not_advertise">Doesn’t advertise</string>
    <string name="answers">answers %1$d%%</string>
    <string name="does_not_answer">no answer</string>
    <string name="not_asked">not asked</string>
    <string name="one_sided">One-sided, unused</string>
    <string name="share_diagnostics">Share diagnostics</string>
    <string name="diagnostics_contents">For a bug report: this phone’s capabilities, and its recent scans, ranges and errors. The file has no key or network name, but its access point addresses show where you were.</string>
    <string name="failure_code">Status %1$d</string>

    <!-- The site and its surveys -->
    <string name="not_paired">Not paired</string>
    <string name="label_server">Server</string>
    <string name="label_phone">This phone</string>
    <string name="label_role">Role</string>
    <string name="label_model">Model</string>
    <string name="model">Number %1$d</string>
    <string name="no_model">None yet: train in the console</string>
    <string name="refresh">Refresh</string>
    <string name="pair_again">Pair again</string>
    <string name="change_site">Change site</string>
    <string name="unpair">Unpair</string>
    <string name="unpair_confirmation">Forget this phone’s key? Its surveys stay on the phone.</string>
    <string name="surveys_title">Surveys on this phone</string>
    <string name="no_surveys">None yet.</string>
    <string name="uploaded">Uploaded</string>
    <string name="pending">%1$s waiting to upload. %2$s</string>
    <string name="other_site">%1$s kept for the site %2$s at %3$s. Pair with it to upload them.</string>
    <string name="rejected">%1$s refused, and kept here: %2$s</string>
    <string name="retry">Try again</string>
    <string name="share_csv">Share CSV</string>
    <string name="delete">Delete</string>
    <string name="delete_confirmation">Delete this survey from the phone? The server keeps its copy.</string>
    <string name="delete_unsent">%1$s never reached the server, and will be lost for good. Delete anyway?</string>

    <plurals name="scans">
        <item quantity="one">%d scan</item>
        <item quantity="other">%d scans</item>
    </plurals>
    <plurals name="places">
        <item quantity="one">%d place surveyed</item>
        <item quantity="other">%d places surveyed</item>
    </plurals>
    <plurals name="batches_rejected">
        <item quantity="one">The server refused %d batch. See the Site tab.</item>
        <item quantity="other">The server refused %d batches. See the Site tab.</item>
    </plurals>
    <plurals name="batches_damaged">
        <item quantity="one">%d damaged batch was left out.</item>
        <item quantity="other">%d damaged batches were left out.</item>
    </plurals>
</resources>
