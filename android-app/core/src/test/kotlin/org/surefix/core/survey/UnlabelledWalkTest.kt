package org.surefix.core.survey

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.first
import kotlinx.serialization.encodeToString
import org.surefix.core.json
import org.surefix.core.withPhone
import java.io.File
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertTrue

class UnlabelledWalkTest {
    @Test
    fun `scans have a floor, a walk and movement, and no position`() = withPhone {
        motion.isAvailable = true
        val placeCount = session.surveyProgress.first().placeCount
        surveyor.startUnlabelledWalk(floor = 2)
        motion.walk(100_000)
        delay(1_000)
        assertEquals(placeCount, session.surveyProgress.first().placeCount)
        finish()
        assertEquals(1, batches.map { it.survey }.distinct().size)
        assertEquals(setOf(2 to "w1"), server.scans.map { it.floor to it.walkId }.toSet())
        assertFalse(Regex("\"[xy]_m\"") in json.encodeToString(server.scans))
        assertTrue(server.scans.sumOf { it.steps ?: 0 } in 195..200)
        assertEquals(101.0, server.scans.last().tS!! - server.scans.first().tS!!, 3.0)
        assertEquals(0, motion.subscriptionCount)
    }

    @Test
    fun `a killed process loses only the last seconds`() = withPhone {
        surveyor.startUnlabelledWalk(floor = 0)
        delay(50_000)
        killAndRestart()
        assertEquals(45.0, server.scans.last().tS!!, 1.0)
        assertTrue(server.scans.all { it.steps == null })
    }

    @Test
    fun `a disk error ends the walk and is reported`() = withPhone {
        File(directory, "surveys").writeText("not a directory")
        surveyor.startUnlabelledWalk(floor = 0)
        delay(20_000)
        assertEquals(SurveyState.Idle(Outcome.DISK_ERROR), surveyor.state.value)
    }
}
