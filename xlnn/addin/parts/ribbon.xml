<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<customUI xmlns="http://schemas.microsoft.com/office/2009/07/customui">
  <ribbon>
    <tabs>
      <tab id="xlnnTab" label="Neural Net" keytip="XN">
        <group id="xlnnModelGroup" label="Model">
          $Model
        </group>
        <group id="xlnnPredictGroup" label="Predict">
          $Predict
        </group>
        <group id="xlnnStudyGroup" label="Study">
          $Study
        </group>
        <group id="xlnnShareGroup" label="Hand On">
          <menu id="xlnnExport" label="Export" keytip="X" size="large" imageMso="FileSaveAs" screentip="Export the model"
                supertip="Saves the trained model as a file that works without xlnn.">
            <button id="xlnnExportWorkbook" tag="xlsx" label="Work&amp;book (.xlsx)" onAction="XlnnAddIn_RibbonExport"
                    screentip="Workbook" supertip="A small workbook with the calculator and the formulas, and none of the data."/>
            <button id="xlnnExportHtml" tag="html" label="&amp;Web Page (.html)" onAction="XlnnAddIn_RibbonExport"
                    screentip="Web page" supertip="A calculator in one file, for any browser."/>
            <button id="xlnnExportJs" tag="js" label="&amp;JavaScript (.js)" onAction="XlnnAddIn_RibbonExport"
                    screentip="JavaScript" supertip="A function that predicts, for your own page or program."/>
            <button id="xlnnExportPython" tag="py" label="&amp;Python (.py)" onAction="XlnnAddIn_RibbonExport"
                    screentip="Python" supertip="A module that predicts without xlnn."/>
            <button id="xlnnExportPmml" tag="pmml" label="P&amp;MML (.pmml)" onAction="XlnnAddIn_RibbonExport"
                    screentip="PMML" supertip="The standard format that scoring engines read."/>
            <button id="xlnnExportWeights" tag="csv" label="W&amp;eights (.csv)" onAction="XlnnAddIn_RibbonExport"
                    screentip="Weights" supertip="Every weight of the network, as a table."/>
          </menu>
        </group>
        <group id="xlnnLearnGroup" label="Learn">
          <splitButton id="xlnnExamples" keytip="A">
            <button id="xlnnExample" tag="example" label="Example" imageMso="TableInsertExcel"
                    onAction="XlnnAddIn_RibbonButton" screentip="Open an example"
                    supertip="Opens a workbook of house sales, ready to train."/>
            <menu id="xlnnExampleMenu">
              <button id="xlnnExampleHouses" tag="houses" label="&amp;House Prices" onAction="XlnnAddIn_RibbonExample"
                      screentip="House prices" supertip="Predicts an amount."/>
              <button id="xlnnExampleChurn" tag="churn" label="&amp;Who Leaves" onAction="XlnnAddIn_RibbonExample"
                      screentip="Who leaves" supertip="Predicts a class, with its probability."/>
              <button id="xlnnExampleSales" tag="sales" label="&amp;Sales Forecast" onAction="XlnnAddIn_RibbonExample"
                      screentip="Sales forecast" supertip="Forecasts a series."/>
            </menu>
          </splitButton>
          <button id="xlnnCheck" tag="check" label="Check" keytip="K" imageMso="AcceptInvitation"
                  onAction="XlnnAddIn_RibbonButton" screentip="Check the installation"
                  supertip="Trains an example in a workbook of its own, and writes a report that you can send."/>
          <button id="xlnnHelp" tag="help" label="Help" keytip="H" imageMso="Help"
                  onAction="XlnnAddIn_RibbonButton" screentip="Help" supertip="Opens xlnn's manual."/>
        </group>
      </tab>
    </tabs>
  </ribbon>
</customUI>
