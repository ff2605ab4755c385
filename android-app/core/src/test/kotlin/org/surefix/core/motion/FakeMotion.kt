package org.surefix.core.motion

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.flow

/** Sensors that report a stride of 0.5 m every 0.5 s while [isWalking], and nothing unless [isAvailable]. */
class FakeMotion {
    var isAvailable = false
    var isWalking = false
    var headingDeg = 0.0
    var stepCount = 0
        private set
    var subscriptionCount = 0
        private set

    val updates = flow {
        subscriptionCount++
        try {
            var walkingMs = 0
            while (true) {
                delay(100)
                walkingMs = if (isWalking) walkingMs + 100 else 0
                val stride = Stride(0.5, headingDeg).takeIf { isWalking && walkingMs % 500 == 0 }
                if (stride != null) stepCount++
                if (isAvailable) emit(MotionUpdate(headingDeg, stride))
            }
        } finally {
            subscriptionCount--
        }
    }

    suspend fun walk(durationMs: Long) {
        isWalking = true
        delay(durationMs + 1)
        isWalking = false
    }
}
