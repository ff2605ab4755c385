package org.surefix.app.screens

import android.content.Context
import android.util.AttributeSet
import android.widget.LinearLayout

/** A row that becomes a column when its children do not fit side by side, as with large text. */
class WrappingRow(context: Context, attributes: AttributeSet) : LinearLayout(context, attributes) {
    override fun onMeasure(widthMeasureSpec: Int, heightMeasureSpec: Int) {
        orientation = HORIZONTAL
        super.onMeasure(MeasureSpec.makeMeasureSpec(0, MeasureSpec.UNSPECIFIED), heightMeasureSpec)
        if (measuredWidth > MeasureSpec.getSize(widthMeasureSpec)) orientation = VERTICAL
        super.onMeasure(widthMeasureSpec, heightMeasureSpec)
    }
}
