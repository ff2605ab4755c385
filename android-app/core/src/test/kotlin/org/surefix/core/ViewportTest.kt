package org.surefix.core

import org.surefix.core.server.Plan
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

class ViewportTest {
    private val plan = Plan(widthPx = 400, heightPx = 200, mPerPx = 0.1, originXM = 5e6, originYM = -3.0, sha256 = "")
    private val viewport = Viewport.fitBounds(plan.bounds, 1000, 1000)

    @Test
    fun `the plan's origin is at the bottom left, in view`() {
        assertTrue(viewport.toXPx(5e6) in -500.0..-450.0)
        assertTrue(viewport.toYPx(-3.0) in 200.0..250.0)
    }

    @Test
    fun `zooming keeps the point under the fingers`() = listOf(1e-9, 0.5, 3.0, 1e9).forEach { factor ->
        val zoomed = viewport.zoomBy(factor, 120.0, -80.0)
        assertEquals(viewport.toXM(120.0), zoomed.toXM(120.0), 1e-6)
        assertEquals(viewport.toYM(-80.0), zoomed.toYM(-80.0), 1e-6)
    }
}
