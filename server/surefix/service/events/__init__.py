"""Devices that share their position: the live view, events and their delivery, and history.

A shared fix becomes an `Observation` on the bus. One process, the leader, runs the detector over all
observations and commits the resulting events to the bus. Every process reads them from there.
"""
