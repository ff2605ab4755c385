from surefix.formats.scan_file import read_table


def read_text(text, **options):
    return read_table(text if isinstance(text, bytes) else text.encode(), **{"survey": True, **options})


def create_long_file(
    header="scan_id,floor,x_m,y_m,ap,rtt_m,rssi_dbm", *, range_scale=1.0, unheard=None, floor_prefix=""
):
    """Return 40 scans of 3 APs on two floors. `unheard` is the last two cells of a fourth AP in each scan."""
    rows = [header]
    for scan in range(40):
        position = f"s{scan},{floor_prefix}{scan % 2},{scan // 4},{scan // 2 % 2}"
        for ap in range(3):
            range_m = 2 + 0.137 * scan + 1.71 * ap
            rows.append(f"{position},AP{ap},{round(range_m * range_scale, 4)},{-40 - scan - ap}")
        if unheard:
            rows.append(f"{position},AP3,{unheard}")
    return "\n".join(rows) + "\n"
