package org.surefix.app.plan

import android.content.Context
import android.util.AttributeSet
import android.widget.ScrollView

/** With large text the panel would otherwise grow until no height is left for the map. */
private const val MAX_HEIGHT_FRACTION = 0.6

/** The controls beside or below the map. Below it, they scroll once they need more than their share of the height. */
class MapPanel(context: Context, attributes: AttributeSet?) : ScrollView(context, attributes) {
    override fun onMeasure(widthSpec: Int, heightSpec: Int) {
        if (MeasureSpec.getMode(heightSpec) != MeasureSpec.AT_MOST) return super.onMeasure(widthSpec, heightSpec)
        val maxHeightPx = (MAX_HEIGHT_FRACTION * MeasureSpec.getSize(heightSpec)).toInt()
        super.onMeasure(widthSpec, MeasureSpec.makeMeasureSpec(maxHeightPx, MeasureSpec.AT_MOST))
    }
}
