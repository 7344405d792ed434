<?xml version="1.0" encoding="UTF-8"?>
<!-- Abstract parents, whose lists a child merges or replaces. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="auditedJob" abstract="true">
    <batch:listeners>
      <batch:listener ref="companyAudit"/>
    </batch:listeners>
  </batch:job>

  <batch:step id="auditedStep" abstract="true">
    <batch:tasklet>
      <batch:chunk commit-interval="4" skip-limit="5">
        <batch:skippable-exception-classes>
          <batch:include class="org.springframework.batch.item.file.FlatFileParseException"/>
        </batch:skippable-exception-classes>
      </batch:chunk>
    </batch:tasklet>
    <batch:listeners>
      <batch:listener ref="parentAudit"/>
    </batch:listeners>
  </batch:step>

  <batch:job id="inherit" parent="auditedJob">
    <batch:step id="merging" parent="auditedStep" next="replacing">
      <batch:tasklet>
        <batch:chunk reader="faulty" processor="check" writer="merged" skip-limit="5">
          <batch:skippable-exception-classes merge="true">
            <batch:include class="org.springframework.batch.item.validator.ValidationException"/>
          </batch:skippable-exception-classes>
        </batch:chunk>
      </batch:tasklet>
      <batch:listeners merge="true">
        <batch:listener ref="childAudit"/>
      </batch:listeners>
    </batch:step>
    <batch:step id="replacing" parent="auditedStep">
      <batch:tasklet>
        <batch:chunk reader="faulty" processor="check" writer="replaced" commit-interval="2" skip-limit="5">
          <batch:skippable-exception-classes>
            <batch:include class="org.springframework.batch.item.validator.ValidationException"/>
          </batch:skippable-exception-classes>
        </batch:chunk>
      </batch:tasklet>
      <batch:listeners>
        <batch:listener ref="childAudit"/>
      </batch:listeners>
    </batch:step>
    <batch:listeners merge="true">
      <batch:listener before-job-method="begin" after-job-method="finish">
        <bean class="shop.JobAudit" p:label="team"/>
      </batch:listener>
    </batch:listeners>
  </batch:job>

  <batch:job-listener id="companyAudit" before-job-method="begin" after-job-method="finish">
    <bean class="shop.JobAudit" p:label="company"/>
  </batch:job-listener>

  <batch:step-listener id="parentAudit">
    <bean class="shop.StepAudit" p:label="parent"/>
  </batch:step-listener>

  <bean id="childAudit" class="shop.StepAudit" p:label="child"/>
  <bean id="check" class="shop.OrderCheck" p:minimumQuantity="1"/>
  <bean id="faulty" parent="orderFile" p:resource="file:in/faulty-orders.csv"/>

  <bean id="orderWriter" abstract="true" class="org.springframework.batch.item.file.FlatFileItemWriter"
      p:lineAggregator-ref="orderAsLine"/>
  <bean id="merged" parent="orderWriter" p:resource="file:out/merged.csv"/>
  <bean id="replaced" parent="orderWriter" p:resource="file:out/replaced.csv"/>
</beans>
