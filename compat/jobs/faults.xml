<?xml version="1.0" encoding="UTF-8"?>
<!-- Skips in each phase, retries, and errors that cause no rollback. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="tolerate">
    <batch:step id="load">
      <batch:tasklet>
        <batch:chunk reader="input" processor="checks" writer="insertOrders" commit-interval="4"
            skip-limit="3" retry-limit="3">
          <batch:skippable-exception-classes>
            <batch:include class="org.springframework.batch.item.file.FlatFileParseException"/>
            <batch:include class="org.springframework.batch.item.validator.ValidationException"/>
            <batch:include class="org.springframework.dao.DuplicateKeyException"/>
          </batch:skippable-exception-classes>
          <batch:retryable-exception-classes>
            <batch:include class="org.springframework.dao.CannotAcquireLockException"/>
          </batch:retryable-exception-classes>
        </batch:chunk>
        <batch:transaction-attributes propagation="REQUIRES_NEW" isolation="REPEATABLE_READ"/>
        <batch:no-rollback-exception-classes>
          <batch:include class="org.springframework.batch.item.validator.ValidationException"/>
        </batch:no-rollback-exception-classes>
        <batch:listeners>
          <batch:listener>
            <bean class="shop.SkipAudit"/>
          </batch:listener>
        </batch:listeners>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="tolerateAllButDuplicates">
    <batch:step id="connect" next="loadAll">
      <batch:tasklet allow-start-if-complete="true">
        <bean class="shop.Note" p:text="connected"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="loadAll">
      <batch:tasklet>
        <batch:chunk reader="input" processor="check" writer="insertOrders" commit-interval="1" skip-limit="1">
          <batch:skippable-exception-classes>
            <batch:include class="java.lang.Exception"/>
            <batch:exclude class="org.springframework.dao.DuplicateKeyException"/>
          </batch:skippable-exception-classes>
        </batch:chunk>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="input" parent="orderFile" scope="step" p:resource="file:#{jobParameters['input']}"/>
  <bean id="check" class="shop.OrderCheck" p:minimumQuantity="0"/>

  <bean id="checks" class="org.springframework.batch.item.support.CompositeItemProcessor">
    <property name="delegates">
      <list>
        <bean class="shop.OrderCheck" p:minimumQuantity="0"/>
        <ref bean="contended"/>
      </list>
    </property>
  </bean>

  <bean id="contended" class="shop.Contended" scope="step" p:order="14" p:failures="#{jobParameters[failures]}"/>
</beans>
